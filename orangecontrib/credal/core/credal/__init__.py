"""What every credal classifier shares: maximality, bounds and the adversarial prior."""
