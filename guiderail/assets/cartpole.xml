<!-- Gymnasium's CartPole: a cart of 1 kg, and a uniform pole of 0.1 kg and 1 m, without friction. -->
<mujoco model="cartpole">
  <!-- Before the studio's. It shines down the middle, so that the picture is mirror-symmetric. -->
  <worldbody>
    <light pos="0 -8 9" dir="0 8 -8" cutoff="18"/>
  </worldbody>
  <include file="studio.xml"/>

  <size memory="1M"/>
  <option timestep="0.02" gravity="0 0 -9.8" integrator="Euler">
    <flag constraint="disable" contact="disable" sensor="disable" spring="disable" damper="disable"
          island="disable"/>
  </option>

  <default>
    <geom contype="0" conaffinity="0"/>
    <default class="for_video">
      <geom group="2"/>
    </default>
    <default class="fixture">
      <geom type="box" size="0.1 0.002 0.1"/>
    </default>
  </default>

  <asset>
    <material name="steel" rgba="0.58 0.61 0.66 1" specular="0.6"/>
    <material name="cart" rgba="0.1 0.3 0.62 1" specular="0.3"/>
    <material name="pole" rgba="0.93 0.42 0.1 1" specular="0.3"/>
  </asset>

  <worldbody>
    <camera name="video" pos="0.5 -6.4 2" xyaxes="0.997 0.078 0 -0.001 0.015 1" fovy="38"/>
    <!-- From afar, so that there is hardly any perspective. It frames 5.4 m by 1.35 m. -->
    <camera name="observation" pos="0 -40 1.27" xyaxes="1 0 0 0 0 1" fovy="1.934"
            resolution="96 24"/>

    <geom name="wall" type="box" pos="0 0.5 2.5" size="9 0.02 2.5" rgba="0.9 0.92 0.95 1"/>
    <geom type="cylinder" fromto="-3 0 0.74 3 0 0.74" size="0.025" material="steel"/>
    <replicate count="2" offset="5.4 0 0">
      <geom name="post" class="for_video" type="box" pos="-2.7 0 0.42" size="0.05 0.12 0.42"
            rgba="0.13 0.14 0.16 1"/>
    </replicate>
    <geom name="set_point" class="for_video" type="box" pos="0 0 0.5" size="0.25 0.1 0.02"
          rgba="0.25 0.78 0.5 1"/>

    <body name="cart" pos="0 0 0.8">
      <inertial mass="1" pos="0 0 0" diaginertia="0.01 0.02 0.02"/>
      <joint name="slider" type="slide" axis="1 0 0"/>
      <!-- Curved outlines cross pixels at every phase, so slow motion shows in a small image. -->
      <geom name="cart" type="capsule" fromto="-0.15 0 -0.06 0.15 0 -0.06" size="0.11"
            material="cart"/>
      <body name="pole">
        <inertial mass="0.1" pos="0 0 0.5" diaginertia="0.00833333333333 0.00833333333333 0.0001"/>
        <joint name="hinge" axis="0 1 0"/>
        <geom name="pole" type="ellipsoid" pos="0 -0.13 0.5" size="0.075 0.03 0.52" material="pole"/>
        <geom type="cylinder" fromto="0 -0.165 0 0 0 0" size="0.04" material="steel"/>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor joint="slider" gear="10"/>
  </actuator>
</mujoco>
