"""What every layer needs: errors, parameters, safe writes, hashes and progress."""
