load_from:
  - python_module:
      module_name: fairvalue_assets.launchpad
      location_name: fairvalue
