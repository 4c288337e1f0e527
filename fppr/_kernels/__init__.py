"""Small compiled building blocks. They allocate nothing and fill their output arguments."""
