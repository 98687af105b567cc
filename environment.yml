# Everything that scripts/build, scripts/test and pip install need, for a machine without root.
name: rankcast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - cli11
  - eigen 3.4.*
  - fmt >=9,<12  # 12 drops fmt::format from its light header
  - isa-l
  - libboost-devel
  - libutf8proc
  - rapidjson
  - tomlplusplus
  - yaml-cpp
  - gtest
  - gmock
  - curl  # sends alerts
  # The Python package.
  - python >=3.10
  - pip
  - pybind11
  - scikit-build-core
