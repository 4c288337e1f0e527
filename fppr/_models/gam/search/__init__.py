"""The pursuit: proposes one more ridge term, and judges it."""
