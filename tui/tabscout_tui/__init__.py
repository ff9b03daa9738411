"""All that a person sees of tabscout. It computes nothing."""
