"""What the commands write: folders of results, figures and URDF."""
