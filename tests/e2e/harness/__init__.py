"""What end-to-end tests are built from. docs/development.md shows how the parts fit."""
