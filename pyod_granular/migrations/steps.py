"""The migrations, with which each older format's modules register their steps."""

from ..saving.migration import Migration

FROM_FORMAT_1 = Migration()
FROM_FORMAT_2 = Migration()
FROM_FORMAT_3 = Migration()
