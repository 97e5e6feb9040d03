"""The files of a neural stage, named where no import of torch is needed to know them."""

MODEL_FILE, TRAINING_LOG = "model.safetensors", "training.json"
