"""What boosters are given: columns, images, folds and costs."""
