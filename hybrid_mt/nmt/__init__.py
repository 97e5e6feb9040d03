"""The neural model: network, objectives, batches, search and trainers."""
