# Warming and hot days. tas is the temperature of the air, as (days, latitude, longitude) in years of 365 days.
#
#     python3 examples/recipe_data.py heat air.h5
#     h5crunch run examples/scripts/heat.py tas=air.h5:/tas --save trend,hot_days -o heat.h5
import numpy as np

years = tas.reshape(-1, 365, *tas.shape[1:])
means = years.mean(axis=1, dtype=np.float64)
trend = np.polyfit(np.arange(len(means)), means.reshape(len(means), -1), 1)[0].reshape(tas.shape[1:])

# A day is hot if it is above nine tenths of the years on that date.
hot_days = (years > np.percentile(years, 90, axis=0)).sum(axis=1)
