"""The tree engine on a GPU. Importing any module here imports torch and Triton."""
