name: napari-cellsieve
display_name: cellsieve
categories: [Segmentation, Annotation, Measurement, IO]
contributions:
  commands:
    - id: napari-cellsieve.train
      title: Teach a model by clicking
      python_name: cellsieve.widgets.train.dock:TrainDock
    - id: napari-cellsieve.agita
      title: Outline and classify nuclei
      python_name: cellsieve.widgets.run.dock:AgitaDock
    - id: napari-cellsieve.mamle
      title: Outline densely packed cells
      python_name: cellsieve.widgets.run.dock:MamleDock
    - id: napari-cellsieve.results
      title: Inspect, correct and track results
      python_name: cellsieve.widgets.results.dock:ResultsDock
    - id: napari-cellsieve.analyse
      title: Find foci, and measure rings and profiles
      python_name: cellsieve.widgets.analyse.dock:AnalyseDock
    - id: napari-cellsieve.read
      title: Open a calibrated image or a result folder
      python_name: cellsieve.widgets.files.reader:get_reader
    - id: napari-cellsieve.embryo
      title: Simulate an embryo
      python_name: cellsieve.widgets.files.samples:embryo
    - id: napari-cellsieve.phase_colony
      title: Simulate a colony in phase contrast
      python_name: cellsieve.widgets.files.samples:phase_colony
    - id: napari-cellsieve.fluorescent_colony
      title: Simulate a fluorescent colony
      python_name: cellsieve.widgets.files.samples:fluorescent_colony
    - id: napari-cellsieve.cultured_cells
      title: Simulate cultured cells
      python_name: cellsieve.widgets.files.samples:cultured_cells
  widgets:
    - {command: napari-cellsieve.train, display_name: Train, tabify: true}
    - {command: napari-cellsieve.agita, display_name: AGITA, tabify: true}
    - {command: napari-cellsieve.mamle, display_name: MAMLE, tabify: true}
    - {command: napari-cellsieve.results, display_name: Results, tabify: true}
    - {command: napari-cellsieve.analyse, display_name: Analyse, tabify: true}
  readers:
    - command: napari-cellsieve.read
      accepts_directories: true
      filename_patterns:
        ["*.tif", "*.tiff", "*.btf", "*.tf8", "*.lsm", "*.stk", "*.ome", "*.png", "*.jpg", "*.jpeg",
         "*.bmp", "*.zarr", "*.nd2", "*.czi", "*.lif"]
  sample_data:
    - key: embryo
      display_name: Embryo (3D movie, simulated)
      command: napari-cellsieve.embryo
    - key: phase_colony
      display_name: Colony in phase contrast (movie, simulated)
      command: napari-cellsieve.phase_colony
    - key: fluorescent_colony
      display_name: Fluorescent colony (simulated)
      command: napari-cellsieve.fluorescent_colony
    - key: cultured_cells
      display_name: Cultured cells in bright field (simulated)
      command: napari-cellsieve.cultured_cells
  menus:
    napari/layers/segment:
      - command: napari-cellsieve.agita
      - command: napari-cellsieve.mamle
    napari/layers/classify:
      - command: napari-cellsieve.train
    napari/layers/measure:
      - command: napari-cellsieve.results
      - command: napari-cellsieve.analyse
    napari/layers/track:
      - command: napari-cellsieve.results
