# The settings of docker-compose.yml's workers and console.
listen: 0.0.0.0:8750
registry: /srv/slopewatch/models
kafka:
  broker: kafka:19092

receivers:
  alertmanager: {type: alertmanager, url: "http://alertmanager:9093"}

# The demo feed's slopes. Their places on the map are made up.
sites:
  quarry-face:
    attributes: {latitude: 46.52, longitude: 9.61}
  rail-cutting:
    attributes: {latitude: 46.67, longitude: 9.44}
  river-bank:
    attributes: {latitude: 46.79, longitude: 9.72}
  village-slope:
    attributes: {latitude: 46.60, longitude: 9.93}
