"""A benchmark in PyOD's style: split, fit without labels, and score the held-out rows."""

from time import perf_counter

from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.utils.data import generate_data_clusters
from pyod.utils.utility import precision_n_scores, standardizer
from sklearn.metrics import roc_auc_score

from pyod_granular import HKFD, MREOD, MixedOD

X_train, X_test, _, y_test = generate_data_clusters(1500, 1000, n_features=8, random_state=0)
X_train, X_test = standardizer(X_train, X_test)

for detector in (MixedOD(), HKFD(), MREOD(), IForest(random_state=0), ECOD()):
    start = perf_counter()
    scores = detector.fit(X_train).decision_function(X_test)
    print(
        f"{type(detector).__name__:8} ROC {roc_auc_score(y_test, scores):.3f}  "
        f"precision at n {precision_n_scores(y_test, scores):.3f}  {perf_counter() - start:.2f} s"
    )
