site_name: fppr
docs_dir: doc
strict: true
use_directory_urls: false
validation:
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
extra_css:
  - site.css
nav:
  - index.md
  - tutorial.md
  - from-r.md
  - data.md
  - compare.md
  - formulas.md
  - gam.md
  - study.md
  - from-mgcv.md
  - tables-and-figures.md
  - classification.md
  - cross-validation.md
  - ensembles.md
  - parallel.md
  - accuracy.md
  - performance.md
  - algorithm.md
  - file-format.md
  - reference.md
  - changelog.md
  - development.md
markdown_extensions:
  - md_in_html
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_unknown_params: false
              warn_missing_types: false
            heading_level: 3
            inherited_members: true
            members_order: source
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
