"""What every layer needs: errors, files, arrays, compilation, threads and progress."""
