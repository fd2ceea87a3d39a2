# The covariance of anomalies between levels, and the trend for each step of time. x is (time, level, latitude).
#
#     examples/sample.py climate air.h5
#     h5crunch eval -f examples/programs/climate.py x=air.h5:/temperature -o trends.h5
#     h5crunch-plot trends.h5:/trend --title 'Warming in a month' -o climate.png
anomaly = nan_to_num(x - nanmean(x, axis=0))
rows = moveaxis(anomaly, 1, -1).reshape(-1, x.shape[1])
covariance = rows.T @ rows / (len(rows) - 1)
design = stack([ones(len(x)), arange(len(x))], axis=1)
slopes = lstsq(design, x.reshape(len(x), -1))[0][1]
trend = slopes.reshape(x.shape[1:])
