"""The report's sections, a file each. `page.py` puts them in order."""
