python: "3.11"
build_dependencies: [pip]
dependencies: [mlflow, -r requirements.txt]
