"""One module per format. Each has `read(source)`, a pure function from one file to facts."""
