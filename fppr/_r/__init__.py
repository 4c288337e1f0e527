"""What crosses to and from R: its CSV files, its saved objects, its source, and the proof."""
