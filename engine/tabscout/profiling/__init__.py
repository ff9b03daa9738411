"""One streamed pass: column statistics, a sample and findings."""
