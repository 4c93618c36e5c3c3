- id: culens
  name: culens
  description: Checks the CUDA debug and profiling flags in CMake
  entry: culens --check --format concise
  language: python
  files: (^|/)(CMakeLists\.txt|CMake(User)?Presets\.json)$|\.(cmake|cu|cuh)$
  pass_filenames: false
