"""What is on disk and in git, read without changing either."""
