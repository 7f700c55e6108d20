"""`prove`: settles by experiment which lines make a command's output vary."""
