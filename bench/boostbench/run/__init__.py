"""One cell to one result, the store that keeps results, and the pool that runs cells."""
