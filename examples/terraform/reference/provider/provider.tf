terraform {
  required_providers {
    towtank = { source = "towtank/towtank" }
  }
}
