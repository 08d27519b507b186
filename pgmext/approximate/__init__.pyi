from .inference import ApproximateInference as ApproximateInference
