def td0_update(w, phi, reward, phi_next, gamma, lr, done):
    future = 0.0 if done else gamma * w.dot(phi_next)
    error = reward + future - w.dot(phi)
    return w + lr * error * phi
