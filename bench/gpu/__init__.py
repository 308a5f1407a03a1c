"""Times Ferrolect's CUDA code beside PyTorch's on one GPU, and checks its values."""
