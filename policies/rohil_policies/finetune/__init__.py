"""RoHIL's second and third stages: offline fine-tuning on relit twins."""
