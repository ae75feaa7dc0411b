"""Files to arrays, or to cells of text."""
