"""What training rows looked like, and whether other rows differ from them."""
