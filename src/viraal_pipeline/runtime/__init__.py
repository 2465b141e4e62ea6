"""What an answer needs beyond the network. It imports only NumPy and itself, relatively."""
