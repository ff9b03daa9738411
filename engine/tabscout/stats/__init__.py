"""Statistics of arrays, each written once: contingency tables, entropy, variance, moments, samples."""
