"""One module per pack: facts to hits."""
