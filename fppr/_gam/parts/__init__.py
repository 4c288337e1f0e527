"""What the solver fits. A part is a summand with its prior, and knows no other part or family."""
