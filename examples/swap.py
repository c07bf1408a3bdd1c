"""A PyOD script in which one line changes."""

from pyod.utils.data import evaluate_print, generate_data

from pyod_granular import MixedOD as Detector  # was: from pyod.models.knn import KNN as Detector

X_train, X_test, y_train, y_test = generate_data(n_train=400, n_test=200, random_state=42)

detector = Detector(contamination=0.1).fit(X_train)
evaluate_print("train", y_train, detector.decision_scores_)
evaluate_print("test", y_test, detector.decision_function(X_test))
