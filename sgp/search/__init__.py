"""What all engines share: their interface, the loop, the meter and the catalogue. Each family has its own folder."""
