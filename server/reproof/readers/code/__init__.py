"""The parts of the Python reader, which notebooks share."""
