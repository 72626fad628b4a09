{
  global: JNI_OnLoad; SluiceNeverDestroy;
  local: *;
};
