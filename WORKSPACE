workspace(name = "sluice")

load("//:workspace.bzl", "sluice_offline_stand_ins", "sluice_workspace")

sluice_workspace()

sluice_offline_stand_ins()
