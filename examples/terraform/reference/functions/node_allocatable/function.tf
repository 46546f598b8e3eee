# "1930m"
output "cpu" {
  value = provider::towtank::node_allocatable("m5.large").cpu
}

# A machine outside the catalogue: "16284Mi".
output "memory" {
  value = provider::towtank::node_allocatable("rack-a", { cpu = "4", memory = "16Gi" }).memory
}
