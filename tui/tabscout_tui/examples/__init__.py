"""Small tables to try tabscout on."""
