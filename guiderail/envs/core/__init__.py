"""What every environment shares: batch stepping, the Gymnasium faces, the camera and the arm."""
