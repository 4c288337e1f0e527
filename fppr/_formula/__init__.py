"""R's formula language: from text and a data frame to R's model matrix, bit for bit."""
