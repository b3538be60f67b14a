def normalize(x):
    centre = x.mean()
    spread = x.std()
    return (x - centre) / spread
