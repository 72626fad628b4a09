// Something for the helpers' selects to act on.

int main() {}
