"""What a CUDA compiler's command line means."""
