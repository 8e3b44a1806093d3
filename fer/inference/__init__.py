"""Using a trained model: on new footage, as ONNX, and through MLflow."""
